library_sources += files('budget.c', 'child.c', 'module.c')
library_dependencies += cc.find_library('dl', required: false)

# A module is `shared_module('offkit-NAME', name_prefix: '', install_dir: module_dir)` in lib/NAME.
module_dir = get_option('prefix') / get_option('libdir') / 'offkit'
from_bindir = ['realpath', '-ms', '--relative-to', get_option('prefix') / get_option('bindir')]

# In the build tree, the folders that hold a copy of the library have links to the modules. The
# fuzzers do without, since they cannot see into a child.
foreach folder : ['lib', 'tools/offkit', 'test/unit']
  at = meson.project_build_root() / folder
  run_command('mkdir', '-p', at, check: true)
  foreach name : ['llvm', 'mlir']
    module = meson.project_build_root() / 'lib' / name / 'offkit-@0@.so'.format(name)
    run_command('ln', '-sfr', module, at, check: true)
  endforeach
endforeach

# Sets llvm_found, and if it is true llvm_version, llvm_bindir, llvm_libdir and llvm_dep.
llvm_configs = []
foreach age : range(12)
  llvm_configs += 'llvm-config-@0@'.format(30 - age)
endforeach
llvm_configs = get_option('llvm_config') == '' ? llvm_configs + 'llvm-config' : [get_option('llvm_config')]
llvm_found = false
foreach name : get_option('llvm').disabled() ? [] : llvm_configs
  # Asking a shell keeps the names that are absent out of the log.
  answer = run_command(
    'sh', '-c', '"$0" --version --bindir --libdir --includedir --link-shared --libs', name,
    check: false,
  )
  lines = answer.stdout().split('\n')
  if (answer.returncode() == 0 and lines[0].version_compare('>=19')
      and import('fs').exists(lines[3] / 'llvm-c/Core.h'))
    llvm_found = true
    llvm_version = lines[0].split('.')[0].to_int()
    llvm_bindir = lines[1]
    llvm_libdir = lines[2]
    llvm_dep = declare_dependency(
      compile_args: ['-isystem', lines[3]],
      link_args: ['-L' + llvm_libdir, '-Wl,-rpath,' + llvm_libdir, lines[4].split()],
    )
    break
  endif
endforeach
get_option('llvm').require(llvm_found, error_message: 'no llvm-config of LLVM 19 or later, with its headers')
summary('LLVM module', llvm_found ? llvm_version : false)

paths = configuration_data()
paths.set_quoted('MODULE_DIR', module_dir)
paths.set_quoted('MODULES_FROM_BINDIR', run_command(from_bindir, module_dir, check: true).stdout().strip())
paths.set_quoted('LLVM_BINDIR', llvm_found ? llvm_bindir : '')
paths.set_quoted('LLVM_LIBDIR', llvm_found ? llvm_libdir : '/usr/lib')
configure_file(output: 'paths.h', configuration: paths)
