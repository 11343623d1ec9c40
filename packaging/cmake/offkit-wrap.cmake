# offkit_wrap(<target> NAME <name> IMAGES <file or target>...
#             [RUNTIME <runtime>] [ENTRIES image|host|<file.json>] [PREFIX <text>]
#             [OPTIONS <argument>...])
#
# Wraps the images into <name>.o, links that into <target>, and lets <target> include <name>.h.
# The runtime's library is the caller's to link. A relative path is a source file if there is one,
# and otherwise a file in the build folder.

function(_offkit_find_input result input)
  if(TARGET "${input}")
    set(path "$<TARGET_FILE:${input}>")
  elseif(IS_ABSOLUTE "${input}" OR input MATCHES "^\\$<")
    set(path "${input}")
  elseif(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${input}")
    set(path "${CMAKE_CURRENT_SOURCE_DIR}/${input}")
  else()
    set(path "${CMAKE_CURRENT_BINARY_DIR}/${input}")
  endif()
  set(${result} "${path}" PARENT_SCOPE)
endfunction()

function(offkit_wrap target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;RUNTIME;ENTRIES;PREFIX" "IMAGES;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "offkit_wrap: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT DEFINED arg_NAME OR NOT DEFINED arg_IMAGES)
    message(FATAL_ERROR "offkit_wrap: NAME and IMAGES are required")
  endif()
  get_target_property(type ${target} TYPE)
  if(NOT type MATCHES "^(EXECUTABLE|(SHARED|MODULE|STATIC)_LIBRARY)$")
    message(FATAL_ERROR "offkit_wrap: CMake would not link an object into the ${type} ${target}")
  endif()

  set(inputs "")
  foreach(image IN LISTS arg_IMAGES)
    _offkit_find_input(path "${image}")
    list(APPEND inputs "${path}")
  endforeach()
  set(arguments ${inputs} ${arg_OPTIONS})
  if(DEFINED arg_ENTRIES AND NOT arg_ENTRIES MATCHES "^(image|host)$")
    _offkit_find_input(arg_ENTRIES "${arg_ENTRIES}")
    list(APPEND inputs "${arg_ENTRIES}")
  endif()
  foreach(option runtime entries prefix)
    string(TOUPPER ${option} keyword)
    if(DEFINED arg_${keyword})
      list(APPEND arguments "--${option}=${arg_${keyword}}")
    endif()
  endforeach()

  set(command "$<TARGET_FILE:offkit::command>")
  if(CMAKE_CROSSCOMPILING)
    find_program(OFFKIT_EXECUTABLE offkit NO_CMAKE_FIND_ROOT_PATH REQUIRED)
    set(command "${OFFKIT_EXECUTABLE}")
    if(NOT arg_OPTIONS MATCHES "(^|;)--host")
      list(APPEND arguments "--host=${CMAKE_SYSTEM_PROCESSOR}-unknown-linux-gnu")
    endif()
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.offkit")
  set(object "${folder}/${arg_NAME}.o")
  set(header "${folder}/${arg_NAME}.h")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(
    OUTPUT "${object}" "${header}"
    COMMAND "${command}" wrap ${arguments} -o "${object}" --header "${header}"
    DEPENDS "${command}" ${inputs}
    COMMENT "Wrapping device images into ${arg_NAME}.o"
    VERBATIM)

  # Only a target of this folder can run the rule, and <target> may belong to another.
  add_custom_target(${target}_wrap_${arg_NAME} DEPENDS "${object}" "${header}")
  add_dependencies(${target} ${target}_wrap_${arg_NAME})
  set_source_files_properties("${object}" TARGET_DIRECTORY ${target}
    PROPERTIES EXTERNAL_OBJECT TRUE GENERATED TRUE)
  target_sources(${target} PRIVATE "${object}")
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
