#include "json.h"

#include "console.h"

#include <ctype.h>
#include <math.h>
#include <sodium/utils.h>
#include <string.h>

json_t *json_outcome(puzzled_client_status status, const char *message)
{
    return allocated(json_pack("{s:s, s:o}", "status", puzzled_client_status_name(status),
                               "message", json_text(message)));
}

json_t *json_text(const char *text)
{
    json_t *string = json_string(text);
    if (!string) {
        char *escaped = printable(text);
        string = allocated(json_string(escaped));
        free(escaped);
    }
    return string;
}

void json_set_data(json_t *object, const char *key, const char *data, size_t size, bool binary)
{
    if (size == 0)
        data = "";
    json_t *text = binary || memchr(data, '\0', size) ? NULL : json_stringn(data, size);
    if (text) {
        json_object_set_new(object, key, text);
        return;
    }
    char longer_key[64];
    snprintf(longer_key, sizeof longer_key, "%s_base64", key);
    size_t room = sodium_base64_encoded_len(size, sodium_base64_VARIANT_ORIGINAL);
    char *base64 = sodium_bin2base64(allocated(malloc(room)), room, (const unsigned char *)data,
                                     size, sodium_base64_VARIANT_ORIGINAL);
    json_object_set_new(object, longer_key, allocated(json_string_nocheck(base64)));
    free(base64);
}

void json_print(json_t *object)
{
    json_dumpf(object, stdout, JSON_LINE);
    putchar('\n');
    json_decref(object);
}

char *enum_name(const ProtobufCEnumDescriptor *type, int value)
{
    /* Every enum starts with its prefix and one word, as in JOB_STATE_UNSPECIFIED. */
    size_t prefix = (size_t)(strrchr(type->values[0].name, '_') + 1 - type->values[0].name);
    const ProtobufCEnumValue *known = protobuf_c_enum_descriptor_get_value(type, value);
    char *name = allocated(strdup(known ? known->name + prefix : "unknown"));
    for (char *at = name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return name;
}

/* NOLINTBEGIN(misc-no-recursion): as deep as puzzled.proto, which has no recursive message */
static json_t *from_enum(const ProtobufCEnumDescriptor *type, int value)
{
    char *name = enum_name(type, value);
    json_t *string = json_text(name);
    free(name);
    return string;
}

/* One of an array of the types that the daemon's calls are answered with. */
static json_t *from_value(const ProtobufCFieldDescriptor *field, const void *values, size_t index)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_UINT32:
        return json_integer(((const uint32_t *)values)[index]);
    case PROTOBUF_C_TYPE_UINT64:
        return json_integer((json_int_t)((const uint64_t *)values)[index]);
    case PROTOBUF_C_TYPE_DOUBLE:
        return isfinite(((const double *)values)[index])
                   ? json_real(((const double *)values)[index])
                   : json_null();
    case PROTOBUF_C_TYPE_BOOL:
        return json_boolean(((const protobuf_c_boolean *)values)[index]);
    case PROTOBUF_C_TYPE_ENUM:
        return from_enum(field->descriptor, ((const int *)values)[index]);
    case PROTOBUF_C_TYPE_STRING:
        return json_text(((char *const *)values)[index]);
    case PROTOBUF_C_TYPE_MESSAGE:
        return json_from_message(((ProtobufCMessage *const *)values)[index]);
    default:
        return json_null();
    }
}

static void add_field(json_t *object, const ProtobufCFieldDescriptor *field, const char *message)
{
    const void *member = message + field->offset;
    if ((field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) &&
        *(const uint32_t *)(message + field->quantifier_offset) != field->id) {
        json_object_set_new(object, field->name, json_null());
    } else if (field->type == PROTOBUF_C_TYPE_BYTES) {
        const ProtobufCBinaryData *bytes = member;
        json_set_data(object, field->name, (const char *)bytes->data, bytes->len, false);
    } else if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        json_t *array = allocated(json_array());
        for (size_t i = 0; i < *(const size_t *)(message + field->quantifier_offset); i++)
            json_array_append_new(array, from_value(field, *(void *const *)member, i));
        json_object_set_new(object, field->name, array);
    } else {
        json_object_set_new(object, field->name, from_value(field, member, 0));
    }
}

json_t *json_from_message(const ProtobufCMessage *message)
{
    if (!message)
        return json_null();
    json_t *object = allocated(json_object());
    for (unsigned i = 0; i < message->descriptor->n_fields; i++)
        add_field(object, &message->descriptor->fields[i], (const char *)message);
    return object;
}
/* NOLINTEND(misc-no-recursion) */

json_t *json_from_serialized(const ProtobufCMessageDescriptor *type,
                             const puzzled_client_reply *reply)
{
    ProtobufCMessage *message =
        protobuf_c_message_unpack(type, NULL, reply->size, (const uint8_t *)reply->data);
    json_t *object = json_from_message(message);
    protobuf_c_message_free_unpacked(message, NULL);
    return object;
}

void json_print_message(const ProtobufCMessage *message)
{
    json_t *line = json_outcome(PUZZLED_STATUS_OK, "");
    json_object_update_new(line, json_from_message(message));
    json_print(line);
}
