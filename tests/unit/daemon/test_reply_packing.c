#include "jobs/reply_packing.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

typedef Puzzled__V1__Result__DetailsEntry detail;

static char letters[400];

/* Often zero, and otherwise of any number of bits. */
static uint64_t any_number(void)
{
    return lrand48() % 3 ? ((uint64_t)mrand48() << 32 | (uint32_t)mrand48()) >> lrand48() % 64 : 0;
}

static char *any_text(void)
{
    return letters + sizeof letters - 1 - any_number() % (sizeof letters - 1);
}

/* By the descriptor, so that a field that is added to Result fails here until it is packed too. */
static void fill_scalars(Puzzled__V1__Result *result)
{
    const ProtobufCMessageDescriptor *type = result->base.descriptor;
    for (const ProtobufCFieldDescriptor *each = type->fields; each < type->fields + type->n_fields;
         each++) {
        void *member = (char *)result + each->offset;
        if (each->label == PROTOBUF_C_LABEL_REPEATED)
            cr_assert(!strcmp(each->name, "details") || !strcmp(each->name, "warnings"));
        else if (each->type == PROTOBUF_C_TYPE_STRING)
            *(char **)member = any_text();
        else if (each->type == PROTOBUF_C_TYPE_BYTES)
            *(ProtobufCBinaryData *)member =
                (ProtobufCBinaryData){strlen(any_text()), (uint8_t *)letters};
        else if (each->type == PROTOBUF_C_TYPE_DOUBLE) {
            *(double *)member = (double)any_number() / 3;
            *(uint32_t *)((char *)result + each->quantifier_offset) = lrand48() % 2 ? each->id : 0;
        } else if (each->type == PROTOBUF_C_TYPE_UINT64)
            *(uint64_t *)member = any_number();
        else
            *(int *)member = (int)(any_number() % 5);
    }
}

static void expect_bytes(const ProtobufCMessage *message, const uint8_t *ours, const uint8_t *end,
                         size_t promised)
{
    static uint8_t theirs[8192];
    size_t size = protobuf_c_message_pack(message, theirs);
    cr_assert(size == promised && size == (size_t)(end - ours) && !memcmp(ours, theirs, size));
}

Test(reply_packing, gives_the_bytes_that_protobuf_c_gives)
{
    memset(letters, 'x', sizeof letters - 1);
    srand48(1);
    for (int round = 0; round < 500; round++) {
        detail details[2] = {PUZZLED__V1__RESULT__DETAILS_ENTRY__INIT,
                             PUZZLED__V1__RESULT__DETAILS_ENTRY__INIT};
        for (int i = 0; i < 2; i++) {
            details[i].key = any_text();
            details[i].value = any_text();
        }
        Puzzled__V1__Result result = PUZZLED__V1__RESULT__INIT;
        fill_scalars(&result);
        result.details = (detail *[]){&details[0], &details[1]};
        result.warnings = (char *[]){any_text(), any_text()};
        result.n_details = any_number() % 3;
        result.n_warnings = any_number() % 3;

        uint8_t ours[8192];
        wire_reply reply = reply_saying(STATUS(OK), round % 4 ? "" : any_text());
        reply.id = any_number();
        reply.body_case = BODY(RESULT);
        reply.result = &result;
        expect_bytes(&reply.base, ours, reply_pack(&reply, ours), reply_size(&reply));

        wire_item item = PUZZLED__V1__BATCH_ITEM__INIT;
        item.index = (uint32_t)any_number();
        item.status = reply.status;
        item.message = reply.message;
        item.result = &result;
        Puzzled__V1__BatchReply batch = PUZZLED__V1__BATCH_REPLY__INIT;
        batch.items = (wire_item *[]){&item};
        batch.n_items = 1;
        expect_bytes(&batch.base, ours, item_pack(&item, ours), item_size(&item));
    }
}
