#pragma once

#include "io/atomic_file.h"

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace fela::internal
{
/// Text as the value of an attribute, in its quotes. Throws InvalidInput if XML cannot hold it.
std::string xml_attribute(const std::string &text);

/// One of VTK's XML files, which appears only when it is finished.
class VtkFile
{
public:
  VtkFile(const std::filesystem::path &path, const std::string &data_type,
          const std::string &its_attributes = "");

  void write_line(const std::string &text) { file.write(text + '\n'); }

  template <typename T>
  void write_array(const std::string &name, std::size_t n_components, const std::vector<T> &values)
  {
    write_array(type_name<T>(), name, n_components, std::as_bytes(std::span(values)));
  }

  /// In a parallel file, for an array that each of its pieces has.
  template <typename T>
  void declare_array(const std::string &name, std::size_t n_components)
  {
    write_line("<PDataArray" + attributes(type_name<T>(), name, n_components) + "/>");
  }

  void finish();

private:
  template <typename T>
  static std::string type_name()
  {
    const char *kind = std::is_floating_point_v<T> ? "Float" : std::is_signed_v<T> ? "Int" : "UInt";
    return kind + std::to_string(8 * sizeof(T));
  }

  static std::string attributes(const std::string &number_type, const std::string &name,
                                std::size_t n_components);

  void write_array(const std::string &number_type, const std::string &name, std::size_t n_components,
                   std::span<const std::byte> bytes);

  AtomicFile file;
  std::string type;
};
} // namespace fela::internal
