# CMake, Meson and Make projects use an installation that has been moved.
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=test/inputs/install.sh
. "$INPUTS/install.sh"
need cmake make ninja "$LLVM_LIB/libomptarget.so"
install_and_move
cp -r "$ROOT/docs/examples" .
is_static() {
    lacks "$(readelf -d "$1")" 'liboffkit'
}

make -s -C examples/make
runs_examples examples/make image.so jit jit-static
is_static examples/make/jit-static
# The other projects build the same programs, so a sanitizer has nothing more to see.
! is_sanitized || exit 0

meson setup by-meson examples/meson "-Dllvm_config=$LLVM_CONFIG" >log
has "$(cat log)" "Program offkit found: YES \($PREFIX/bin"
ninja -C by-meson >log
runs_examples by-meson libimage.so jit

cmake -B by-cmake -S examples/cmake "-DCMAKE_PREFIX_PATH=$PREFIX;${LLVM_LIB%/*}" "-DOFFKIT_LLVM=$LLVM_VERSION" >log
cmake --build by-cmake >log
runs_examples by-cmake libimage.so jit jit-static
is_static by-cmake/jit-static

# A changed image is wrapped again, and only then.
lacks "$(cmake --build by-cmake --target saxpy)" Wrapping
sed -i 's/launches++/launches += 2/' examples/openmp/saxpy.c
has "$(cmake --build by-cmake --target saxpy)" Wrapping
same "$(by-cmake/saxpy)" "$RESULT after 2 launch"

# offkit_wrap() from another folder than its target's, with blanks in the paths and a list of entries.
mkdir -p 'a project/sub folder'
cp by-cmake/libimage.so 'a project/sub folder/an image.so'
echo '[{"name": "launches"}]' >'a project/sub folder/entries.json'
echo 'offkit_wrap(app NAME device IMAGES "an image.so" RUNTIME openmp ENTRIES entries.json PREFIX my_)' \
    >'a project/sub folder/CMakeLists.txt'
printf '#include "device.h"\nint main(void) { return 0; }\n' >'a project/main.c'
cat >'a project/CMakeLists.txt' <<END
cmake_minimum_required(VERSION 3.18)
project(app C)
find_package(offkit \${WANTED} REQUIRED)
add_executable(app main.c)
target_link_libraries(app "$LLVM_LIB/libomptarget.so")
add_subdirectory("sub folder")
END
configure=(cmake -G Ninja -B 'its build' -S 'a project' "-DCMAKE_PREFIX_PATH=$PREFIX")
exits 1 "${configure[@]}" -DWANTED=99
has "$(cat err)" 'requested version "99"'
"${configure[@]}" -DWANTED=0.1...1.0 >log
cmake --build 'its build' >log
same "$(nm -g 'its build/app' | grep -o '\bmy_.*')" my_launches
