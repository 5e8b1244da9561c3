# The native half of the Python package. pip builds it, through pyproject.toml.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(enc8_python NB_SUPPRESS_WARNINGS PROTECT_STACK
  array_tasks.cc conversion.cc gil.cc image_tasks.cc module.cc runner.cc text_tasks.cc)
set_target_properties(enc8_python PROPERTIES OUTPUT_NAME _native)
enc8_warnings(enc8_python)
enc8_unity(enc8_python)
target_compile_definitions(enc8_python PRIVATE ENC8_VERSION="${PROJECT_VERSION}")
target_link_libraries(enc8_python PRIVATE enc8_cli)
# Other modules bring their own XNNPACK, zlib and libjpeg into the process.
target_link_options(enc8_python PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
install(TARGETS enc8_python DESTINATION enc8 COMPONENT python EXCLUDE_FROM_ALL)
