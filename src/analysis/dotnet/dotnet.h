/* From the .NET runtime's events to tables. It sees typed records in time order, and never which transport they came
 * by. */
#pragma once

#include "decode/pass.h"

void dotnet_listen(Pass *pass);
