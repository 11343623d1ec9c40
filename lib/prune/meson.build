library_sources += files('choose.c', 'prune.c')
