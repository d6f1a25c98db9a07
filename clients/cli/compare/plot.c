#include "plot.h"

#include "amounts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { LEFT = 64, RIGHT = 584, TOP = 20, BOTTOM = 340, HEIGHT = 396, LEGEND_ROW = 22 };

/* Okabe and Ito's, which people who are colour-blind can tell apart. */
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73",
                                      "#cc79a7", "#e69f00", "#56b4e9"};
enum { COLOURS = sizeof colours / sizeof *colours };

typedef struct plot {
    FILE *file;
    const scores *all;
    double least_seconds, most_seconds; /* the scale between them is logarithmic */
    size_t files;
} plot;

static double x_of(const plot *self, double seconds)
{
    return LEFT + (RIGHT - LEFT) * log(fmax(seconds / self->least_seconds, 1)) /
                      log(self->most_seconds / self->least_seconds);
}

static double y_of(const plot *self, size_t files)
{
    return BOTTOM - (BOTTOM - TOP) * (double)files / (double)MAX(self->files, 1);
}

static void put_text(FILE *file, const char *text)
{
    char *plain = printable(text);
    for (const char *at = plain; *at; at++) {
        if (strchr("<>&", *at))
            fprintf(file, "&#%d;", *at);
        else
            fputc(*at, file);
    }
    free(plain);
}

static void find_scales(plot *self)
{
    const scores *all = self->all;
    double least = all->limit / 10;
    self->most_seconds = all->limit;
    for (size_t file = 0; file < all->files.count; file++) {
        if (!scores_count_file(all, file))
            continue;
        self->files++;
        for (size_t plugin = 0; plugin < all->plugins.count; plugin++) {
            const run *each = scores_run(all, file, plugin);
            if (each->ending == RUN_SOLVED) {
                least = fmin(least, each->seconds);
                self->most_seconds = fmax(self->most_seconds, each->seconds);
            }
        }
    }
    self->least_seconds = pow(10, floor(log10(fmax(least, 1e-6))));
}

static void put_grid_line(const plot *self, double x1, double y1, double x2, double y2)
{
    fprintf(self->file, "<path d='M%.1f %.1fL%.1f %.1f' stroke='#ddd'/>\n", x1, y1, x2, y2);
}

static void put_axes(const plot *self)
{
    int decades = (int)(log10(self->most_seconds / self->least_seconds) + 1e-9);
    for (int decade = 0; decade <= decades; decade++) {
        double seconds = self->least_seconds * pow(10, decade), x = x_of(self, seconds);
        put_grid_line(self, x, TOP, x, BOTTOM);
        fprintf(self->file, "<text x='%.1f' y='%d' text-anchor='middle'>%g %s</text>\n", x,
                BOTTOM + 18, seconds < 0.5 ? seconds * 1000 : seconds, seconds < 0.5 ? "ms" : "s");
    }
    size_t step = 1;
    for (size_t i = 0; self->files / step > 8; i++) /* 1, 2, 5, 10, 20, ... */
        step = i % 3 == 1 ? step / 2 * 5 : step * 2;
    for (size_t files = 0; files <= self->files; files += step) {
        put_grid_line(self, LEFT, y_of(self, files), RIGHT, y_of(self, files));
        fprintf(self->file, "<text x='%d' y='%.1f' text-anchor='end'>%zu</text>\n", LEFT - 8,
                y_of(self, files) + 4, files);
    }
    fprintf(self->file,
            "<rect x='%d' y='%d' width='%d' height='%d' fill='none' stroke='#888'/>\n"
            "<text x='%d' y='%d' text-anchor='middle'>time for each file, up to %g s</text>\n"
            "<text transform='translate(20 %d) rotate(-90)' text-anchor='middle'>files solved, of "
            "%zu</text>\n",
            LEFT, TOP, RIGHT - LEFT, BOTTOM - TOP, (LEFT + RIGHT) / 2, BOTTOM + 42,
            self->all->limit, (TOP + BOTTOM) / 2, self->files);
}

/* The best of all is a wide band, beneath the line of whichever plugin it follows. */
static void put_curve(const plot *self, size_t plugin)
{
    bool is_best = plugin == self->all->plugins.count;
    const char *colour = is_best ? "#ccc" : colours[plugin % COLOURS];
    size_t count, legend_y = TOP + 12 + plugin * LEGEND_ROW;
    solved_file *solved = scores_solved(self->all, plugin, &count);
    fprintf(self->file, "<path fill='none' stroke='%s' stroke-width='%d'%s d='M%d %d", colour,
            is_best ? 7 : 2, !is_best && plugin >= COLOURS ? " stroke-dasharray='6 3'" : "", LEFT,
            BOTTOM);
    for (size_t i = 0; i < count; i++)
        fprintf(self->file, "H%.1fV%.1f", x_of(self, solved[i].seconds), y_of(self, i + 1));
    fprintf(self->file, "H%dM%d %zuh24'/>\n<text x='%d' y='%zu'>", RIGHT, RIGHT + 16, legend_y,
            RIGHT + 48, legend_y + 4);
    put_text(self->file, scores_name(self->all, plugin));
    fputs("</text>\n", self->file);
    for (size_t i = 0; i < count && !is_best; i++) {
        fprintf(self->file, "<circle cx='%.1f' cy='%.1f' r='3' fill='%s'><title>",
                x_of(self, solved[i].seconds), y_of(self, i + 1), colour);
        put_text(self->file, self->all->files.items[solved[i].file]);
        fprintf(self->file, ": %s</title></circle>\n", span_text(solved[i].seconds).chars);
    }
    free(solved);
}

void plot_write(FILE *file, const scores *all)
{
    plot self = {file, all};
    find_scales(&self);
    size_t longest = 0;
    for (size_t plugin = 0; plugin <= all->plugins.count; plugin++)
        longest = MAX(longest, strlen(scores_name(all, plugin)));
    size_t width = RIGHT + 56 + 8 * longest;
    size_t height = MAX(HEIGHT, TOP + (all->plugins.count + 2) * LEGEND_ROW);
    fprintf(
        file,
        "<svg xmlns='http://www.w3.org/2000/svg' width='%zu' height='%zu' viewBox='0 0 %zu %zu' "
        "font-family='sans-serif' font-size='13' fill='#222'>\n"
        "<rect width='100%%' height='100%%' fill='#fff'/>\n",
        width, height, width, height);
    put_axes(&self);
    for (size_t plugin = all->plugins.count + 1; plugin-- > 0;)
        put_curve(&self, plugin);
    fputs("</svg>\n", file);
}
