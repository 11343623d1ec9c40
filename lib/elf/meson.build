library_sources += files('object.c', 'pointers.c', 'read.c')
