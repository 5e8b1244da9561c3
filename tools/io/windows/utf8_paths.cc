// GCC 12's std::filesystem::path gives its string() as UTF-8, but reads a string by the C library's locale,
// and msvcrt has none for UTF-8. A path is made from a string in too many places to convert at each. So the
// linker sends those calls of std::codecvt<wchar_t, char>::do_in here; CMakeLists.txt tells it to.

#include <codecvt>

namespace enc8::tools {

std::codecvt_base::result decode_path(const void* facet, std::mbstate_t& state, const char* from,
                                      const char* from_end, const char*& from_next, wchar_t* to,
                                      wchar_t* to_end, wchar_t*& to_next) asm(ENC8_PATH_DECODER);

std::codecvt_base::result decode_path(const void*, std::mbstate_t& state, const char* from,
                                      const char* from_end, const char*& from_next, wchar_t* to,
                                      wchar_t* to_end, wchar_t*& to_next) {
  return std::codecvt_utf8_utf16<wchar_t>().in(state, from, from_end, from_next, to, to_end, to_next);
}

}  // namespace enc8::tools
