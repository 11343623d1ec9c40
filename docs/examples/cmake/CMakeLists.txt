# cmake -B build -DCMAKE_PREFIX_PATH="OFFKIT-PREFIX;LLVM-PREFIX" && cmake --build build
cmake_minimum_required(VERSION 3.18)
project(saxpy C)

find_package(offkit 0.1 REQUIRED)
find_library(OMPTARGET omptarget REQUIRED)
set(OFFKIT_LLVM 22 CACHE STRING "libomptarget's release")
add_compile_definitions(OFFKIT_LLVM=${OFFKIT_LLVM})

# An image for the CPU device, and a program that carries it.
add_library(image MODULE ../openmp/saxpy.c)
target_link_libraries(image PRIVATE offkit::headers)
target_link_options(image PRIVATE LINKER:-Bsymbolic)

add_executable(saxpy ../openmp/main.c)
offkit_wrap(saxpy NAME k IMAGES image OPTIONS --llvm ${OFFKIT_LLVM})
target_link_libraries(saxpy PRIVATE offkit::headers ${OMPTARGET})

# A program that uses the library, linked each way.
add_executable(jit ../jit/jit.c)
target_link_libraries(jit PRIVATE offkit::offkit)
add_executable(jit-static ../jit/jit.c)
target_link_libraries(jit-static PRIVATE offkit::static)
