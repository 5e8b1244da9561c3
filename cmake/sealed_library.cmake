# enc8_sealed_library(<name> <object libraries>...) makes a static library in which only enc8's own symbols are
# global. The objects are linked into one, which binds their references to each other. Everything else then
# becomes local, so an app's XNNPACK, FlatBuffers or inline std:: function can neither clash with ours nor replace it.
function(enc8_sealed_library name)
  foreach(part IN LISTS ARGN)
    # objcopy cannot make a "unique" symbol local.
    target_compile_options(${part} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)
  endforeach()

  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  set(linked ${CMAKE_CURRENT_BINARY_DIR}/${name}$<CONFIG>.linked)
  set(sealed ${CMAKE_CURRENT_BINARY_DIR}/${name}$<CONFIG>.o)
  add_custom_command(OUTPUT ${sealed}
    COMMAND ${CMAKE_LINKER} -r -o ${linked} ${objects}
    # The app's linker would drop a COMDAT group in favour of its own, local symbols or not.
    COMMAND ${CMAKE_OBJCOPY} --remove-section=.group --wildcard --keep-global-symbol=enc8_*
            --keep-global-symbol=_ZN4enc8* --keep-global-symbol=_ZNK4enc8* --keep-global-symbol=_ZNKR4enc8*
            ${linked} ${sealed}
    DEPENDS ${ARGN} ${objects}
    COMMENT "Sealing ${name}"
    COMMAND_EXPAND_LISTS VERBATIM)

  add_library(${name} STATIC ${sealed})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)  # nothing in it needs the C++ runtime
endfunction()
