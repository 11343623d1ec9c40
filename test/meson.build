# Every unit/*.c is a cmocka program and every fuzz/*.c a libFuzzer target.
list_sources = [find_program('sh'), '-c', 'cd "$MESON_SOURCE_ROOT/$MESON_SUBDIR" && ls *.c']
cmocka = dependency('cmocka', required: get_option('tests'))
subdir('unit', if_found: cmocka)
if get_option('fuzzers')
  subdir('fuzz')
endif
