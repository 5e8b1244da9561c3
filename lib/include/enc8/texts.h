#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <string_view>

namespace enc8 {

// A view of the caller's UTF-8 strings, wherever and however they are kept. Like a span, it copies nothing.
class Strings {
 public:
  using Getter = std::string_view (*)(const void* source, size_t index);

  // For any other way of keeping them: get(source, i) gives string i.
  Strings(const void* source, size_t size, Getter get) : source_(source), size_(size), get_(get) {}

  // One string.
  template <std::convertible_to<std::string_view> String>
  Strings(const String& string) : Strings(&string, 1, element<String>) {}

  // A vector, array or span of std::string, std::string_view or const char*.
  template <class List>
  requires std::convertible_to<decltype(*std::data(std::declval<const List&>())), std::string_view> Strings(
      const List& list)
      : Strings(std::data(list), std::size(list), element<std::remove_cvref_t<decltype(*std::data(list))>>) {}

  Strings(std::initializer_list<std::string_view> list)
      : Strings(list.begin(), list.size(), element<std::string_view>) {}

  size_t size() const { return size_; }
  std::string_view operator[](size_t index) const { return get_(source_, index); }

 private:
  template <class String>
  static std::string_view element(const void* source, size_t index) {
    return static_cast<const String*>(source)[index];
  }

  const void* source_;
  size_t size_;
  Getter get_;
};

// What a TextSession is asked about: single texts, or pairs.
struct Texts {
  template <std::convertible_to<Strings> Source>
  Texts(const Source& texts) : first(texts) {}
  Texts(std::initializer_list<std::string_view> texts) : first(texts) {}

  // Pair i is (first[i], second[i]). A single string on either side, such as a query, goes with each string
  // on the other.
  static Texts pairs(const Strings& first, const Strings& second) {
    Texts texts(first);
    texts.second = second;
    return texts;
  }

  size_t size() const { return second && first.size() == 1 ? second->size() : first.size(); }
  std::string_view first_of(size_t index) const { return first[first.size() == 1 ? 0 : index]; }
  std::string_view second_of(size_t index) const { return (*second)[second->size() == 1 ? 0 : index]; }

  Strings first;
  std::optional<Strings> second;
  // The name of the model's prompt that goes before each text, or before the first of each pair. Left out, it
  // is the model's default, if it has one. "" is none.
  std::optional<std::string_view> prompt;
};

}  // namespace enc8
