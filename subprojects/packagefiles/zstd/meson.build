# The part of zstd that offkit uses: a static library, with threads, that is never installed.
project(
  'zstd', 'c',
  version: run_command(
    'awk', '/^#define ZSTD_VERSION_(MAJOR|MINOR|RELEASE) / { printf "%s%s", dot, $3; dot = "." }',
    files('lib/zstd.h'),
    check: true,
  ).stdout(),
  license: 'BSD-3-Clause OR GPL-2.0-only',
  meson_version: '>=1.0.1',
  default_options: ['warning_level=0', 'werror=false'],
)

# Releases differ in their files.
sources = run_command(
  'sh', '-c', 'cd "$0" && echo lib/common/*.c lib/compress/*.c lib/decompress/*.c lib/decompress/*.S',
  meson.current_source_dir(),
  check: true,
).stdout().split()

# Machine code, not LTO's: offkit merges it into one object with its own.
libzstd = static_library(
  'zstd', sources,
  c_args: ['-DZSTD_MULTITHREAD', '-DZSTD_TRACE=0', '-DXXH_NAMESPACE=ZSTD_', '-fno-lto'],
  dependencies: dependency('threads'),
  pic: true,
)
libzstd_dep = declare_dependency(link_with: libzstd, include_directories: 'lib')
