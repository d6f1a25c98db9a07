target_sources(puzzlectl PRIVATE compare.c csv.c plot.c scores.c summary.c)
