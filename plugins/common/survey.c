#include "common/survey.h"

#include <sys/param.h>

survey survey_table(table rows)
{
    survey self = {0};
    row_span span = {0}, first = {0};
    text_line line, last = {0};
    for (cutter cells; table_next_cut(&rows, &line, &cells); last = line, self.down.size++) {
        size_t size = text_line_size(line);
        if (!last.start || size != text_line_size(last) ||
            memcmp(line.start, last.start, size) != 0)
            span = row_measure(cells);
        self.longest = MAX(self.longest, span.size);
        if (!span.filled)
            continue;
        if (self.down.filled++ == 0) {
            self.down.first = self.down.size;
            self.across = first = span;
        }
        self.down.end = self.down.size + 1;
        self.across = (row_span){MIN(self.across.first, span.first), MAX(self.across.end, span.end),
                                 MIN(self.across.size, span.size),
                                 .parities = self.across.parities | span.parities};
        self.last = span.end - span.first;
        self.widest = MAX(self.widest, self.last);
        self.cells += self.last;
        self.differs |= span.places != first.places;
        self.shows_blanks |= span.filled < self.last || span.first != first.first;
    }
    self.across.size = self.down.filled ? self.across.size : self.longest;
    return text_should_stop(&rows.source, rows.source.at) ? (survey){0} : self;
}
