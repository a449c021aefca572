/* Fields that are not text, and read best as text. Each adds nothing for no bytes. */
#pragma once

#include "base/cursor.h"
#include "base/text.h"

void payload_text_guid(Text *text, Bytes bytes);
void payload_text_filetime(Text *text, Bytes bytes);
void payload_text_systemtime(Text *text, Bytes bytes);
void payload_text_sid(Text *text, Bytes bytes);
void payload_text_ip(Text *text, Bytes bytes);

/* The bytes of a FIELD_SID whose `length` is `prefix_size`. */
Bytes payload_take_sid(Cursor *c, size_t prefix_size);
