/* The man page and the shells' completions, which the build writes from the tables of commands and options. */
#pragma once

#include "cli/help.h"

void man_page_write(Text *text);
void bash_write(Text *text);
void zsh_write(Text *text);
void fish_write(Text *text);
void powershell_write(Text *text);
void rule_list_write(Text *text);
