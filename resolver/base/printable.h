/* Names from untrusted files, made safe for a terminal or for JSON. */
#pragma once

#include "base/file.h"
#include "base/text.h"

#include <jansson.h>

/* Appends the bytes as UTF-8, with "\xNN" for control characters and for what is not UTF-8. */
void append_printable(struct buffer *text, const uint8_t *bytes, size_t size);
char *text_printable(const char *text);

/* A JSON string, which is printable if `text` is not UTF-8; or null for NULL. */
json_t *json_of_text(const char *text);
json_t *json_of_texts(const struct texts *texts);
