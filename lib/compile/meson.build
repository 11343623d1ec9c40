library_sources += files('build.c', 'compile.c', 'join.c', 'plan.c', 'request.c', 'run.c')
