library_sources += files('label.c', 'parse.c', 'rank.c')
