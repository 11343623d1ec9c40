library_sources += files('read.c')
