/* The output of --json. Every function exits if memory runs out. */
#pragma once

#include <jansson.h>
#include <protobuf-c/protobuf-c.h>
#include <puzzled/client.h>

/* The flags of every line. It is pure ASCII, because JSON would let the controls from U+0080 on
 * stand as they are. */
#define JSON_LINE (JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15))

/* The start of every line: {"status": ..., "message": ...}. */
json_t *json_outcome(puzzled_client_status status, const char *message);

/* A string. Text that is not UTF-8, as a file's name may be, has \xNN for the stray bytes. */
json_t *json_text(const char *text);

/* Sets `key` to the data if that is text, and otherwise `key`_base64. */
void json_set_data(json_t *object, const char *key, const char *data, size_t size, bool binary);

/* Prints the object as one line, and releases it. */
void json_print(json_t *object);

/* An object with every field of a message of puzzled.proto, or null for NULL. */
json_t *json_from_message(const ProtobufCMessage *message);

/* The same for the message in a reply's data. */
json_t *json_from_serialized(const ProtobufCMessageDescriptor *type,
                             const puzzled_client_reply *reply);

/* Prints a line with the status "ok" and every field of a message of puzzled.proto. */
void json_print_message(const ProtobufCMessage *message);

/* An enum value in lower case and without its prefix, or "unknown", for the caller to free. */
char *enum_name(const ProtobufCEnumDescriptor *type, int value);
