# Every unit/*.c is a cmocka program, every cli/*.sh and gpu/*.sh a test script, and every fuzz/*.c
# a libFuzzer target. The `dev` script reconfigures when a folder's list has changed.
bash = find_program('bash')
list_files = [bash, '-c', 'shopt -s nullglob && cd "$MESON_SOURCE_ROOT/$MESON_SUBDIR" && echo $0']

cmocka = dependency('cmocka', required: get_option('tests'))
subdir('unit', if_found: cmocka)
if get_option('fuzzers')
  subdir('fuzz')
endif

script_environment = {
  'BUILD': meson.project_build_root(),
  'BUILD_CC': ' '.join(cc.cmd_array()),
  'SANITIZE': get_option('b_sanitize') == 'none' ? '' : get_option('b_sanitize'),
}
# On a machine with a GPU, libomptarget would make that the default device.
devices = {'cli': {'CUDA_VISIBLE_DEVICES': '-1', 'ROCR_VISIBLE_DEVICES': '-1'}, 'gpu': {}}
foreach suite : ['cli', 'gpu']
  foreach script : run_command(list_files, suite + '/*.sh', check: true).stdout().split()
    test(
      script.split('/')[1].split('.')[0], bash,
      args: files(script),
      env: script_environment + devices[suite],
      depends: [offkit, offkit_shared, help_files],
      suite: suite,
      timeout: 600,
    )
  endforeach
endforeach
