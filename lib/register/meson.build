library_sources += files('entries.c')
