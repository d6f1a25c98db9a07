#include "monitor/backtrace.h"

#include "channel/channel.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct printer {
    FILE *out;
    error_text *place;
    unsigned number;    /* of the frame */
    const char *module; /* the frame's file, without its folder */
    bool is_plugin;
} printer;

/* The worker has loaded a copy of the plugin's file, which is in memory and has no path. */
static bool is_plugin_copy(const char *module_name)
{
    return strncmp(module_name, "/memfd:", strlen("/memfd:")) == 0;
}

static int find_elf(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                    char **file, Elf **elf)
{
    return is_plugin_copy(name) ? dup(CHANNEL_PLUGIN_FD)
                                : dwfl_linux_proc_find_elf(module, data, name, base, file, elf);
}

/* This is for debug information in a file of its own. libc's takes a tenth of a second to unpack,
 * while the job's reply waits, and libdw's standard search may go to the network. */
static int find_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                          const char *file, const char *link, GElf_Word crc, char **found)
{
    return is_plugin_copy(name)
               ? dwfl_build_id_find_debuginfo(module, data, name, base, file, link, crc, found)
               : -1;
}

static void print_call(printer *self, const char *function, const char *source, int line)
{
    fprintf(self->out, "#%u %.200s", self->number, function);
    if (source)
        fprintf(self->out, " at %.300s:%d", source, line);
    fprintf(self->out, " (%s)\n", self->module);

    /* A header of the system's, as with an inlined memcpy, is not the plugin's own code. */
    if (!self->is_plugin || *self->place->chars || (source && strstr(source, "/usr/include/")))
        return;
    error_text_set(self->place, "%.200s", function);
    if (source)
        error_text_append(self->place, " at %.200s:%d", basename(source), line);
}

/* dwfl_module_addrdie needs .debug_aranges, which clang does not write. */
static Dwarf_Die *find_unit(Dwfl_Module *module, Dwarf_Addr *address)
{
    Dwarf_Addr bias;
    Dwarf_Die *unit = NULL;
    while ((unit = dwfl_module_nextcu(module, unit, &bias)))
        if (dwarf_haspc(unit, *address - bias) == 1)
            break;
    if (unit)
        *address -= bias;
    return unit;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return number;
}

/* Prints the function at an address, after those that were inlined into it there. Returns false if
 * the debug information does not have it. */
static bool print_functions(printer *self, Dwarf_Die *unit, Dwarf_Addr address, const char **source,
                            int *line)
{
    Dwarf_Files *files = NULL;
    Dwarf_Die *innermost = NULL, *scopes = NULL;
    dwarf_getsrcfiles(unit, &files, NULL);
    int count = dwarf_getscopes(unit, address, &innermost) > 0
                    ? dwarf_getscopes_die(innermost, &scopes)
                    : 0;
    bool is_done = false;
    for (int i = 0; i < count && !is_done; i++) {
        int tag = dwarf_tag(&scopes[i]);
        const char *name = dwarf_diename(&scopes[i]);
        if (!name || (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine))
            continue;
        print_call(self, name, *source, *line);
        is_done = tag == DW_TAG_subprogram;
        *source = dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL);
        *line = (int)number_of(&scopes[i], DW_AT_call_line);
    }
    free(innermost);
    free(scopes);
    return is_done;
}

static void print_frame(printer *self, Dwfl_Module *module, Dwarf_Addr address,
                        const char *plugin_file)
{
    Dwarf_Addr start, in_unit = address;
    const char *path = dwfl_module_info(module, NULL, &start, NULL, NULL, NULL, NULL, NULL);
    self->is_plugin = is_plugin_copy(path);
    self->module = basename(self->is_plugin ? plugin_file : path);

    int line = 0;
    Dwarf_Die *unit = find_unit(module, &in_unit);
    Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, in_unit) : NULL;
    const char *source = row && dwarf_lineno(row, &line) == 0 ? dwarf_linesrc(row, 0, 0) : NULL;
    if (unit && print_functions(self, unit, in_unit, &source, &line))
        return;
    const char *symbol = dwfl_module_addrname(module, address);
    if (symbol)
        print_call(self, symbol, source, line);
    else
        fprintf(self->out, "#%u %s+0x%" PRIx64 "\n", self->number, self->module, address - start);
}

void backtrace_print(const crash_note *note, pid_t worker, const char *plugin_file, FILE *out,
                     error_text *place)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = find_elf,
                                             .find_debuginfo = find_debuginfo};
    Dwfl *process = dwfl_begin(&callbacks);
    if (process) {
        dwfl_linux_proc_report(process, worker);
        dwfl_report_end(process, NULL, NULL);
    }

    printer self = {.out = out, .place = place};
    for (; self.number < note->frame_count; self.number++) {
        uint64_t address = note->frames[self.number];
        Dwfl_Module *module = dwfl_addrmodule(process, address);
        if (module)
            print_frame(&self, module, address, plugin_file);
        else
            fprintf(out, "#%u 0x%" PRIx64 "\n", self.number, address);

        unsigned first = self.number;
        while (self.number + 1 < note->frame_count && note->frames[self.number + 1] == address)
            self.number++;
        if (self.number > first)
            fprintf(out, "the same call up to #%u\n", self.number);
    }
    dwfl_end(process);
}
