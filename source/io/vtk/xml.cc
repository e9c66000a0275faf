#include "io/vtk/xml.h"

#include "io/tasks.h"

#include <fela/base/exceptions.h>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <boost/locale/encoding_utf.hpp>

#include <algorithm>
#include <bit>

namespace fela::internal
{
namespace
{
using Bytes = std::span<const std::byte>;

/// What a thread takes at a time. Pieces of a multiple of three bytes can be put into base 64 one by one.
constexpr std::size_t piece_size = std::size_t{3} << 16;

template <typename Convert>
std::vector<std::string> convert_pieces(Bytes bytes, const Convert &convert)
{
  std::vector<std::string> pieces((bytes.size() + piece_size - 1) / piece_size);
  run_tasks(pieces.size(), [&](std::size_t k) {
    const Bytes rest = bytes.subspan(k * piece_size);
    pieces[k] = convert(rest.first(std::min(piece_size, rest.size())));
  });
  return pieces;
}

std::string compressed(Bytes bytes)
{
  uLongf size = compressBound(bytes.size());
  std::string result(size, '\0');
  if (compress2(reinterpret_cast<Bytef *>(result.data()), &size,
                reinterpret_cast<const Bytef *>(bytes.data()), bytes.size(), Z_BEST_SPEED) != Z_OK)
    throw OutOfMemory("zlib has no memory to compress in");
  return result.substr(0, size);
}

std::string base64(Bytes bytes)
{
  namespace iterators = boost::archive::iterators;
  using Digits = iterators::base64_from_binary<iterators::transform_width<const char *, 6, 8>>;
  const auto *first = reinterpret_cast<const char *>(bytes.data());
  std::string text(Digits(first), Digits(first + bytes.size()));
  text.resize((bytes.size() + 2) / 3 * 4, '=');
  return text;
}
} // namespace

std::string xml_attribute(const std::string &text)
{
  require(boost::locale::conv::utf_to_utf<char>(text) == text &&
              std::ranges::none_of(text, [](unsigned char c) { return c < ' '; }) &&
              text.find("\uFFFE") == std::string::npos && text.find("\uFFFF") == std::string::npos,
          "a name in a VTK file must be UTF-8 without control characters");
  std::string escaped;
  for (const char c : text)
    escaped += c == '&'   ? "&amp;"
               : c == '<' ? "&lt;"
               : c == '>' ? "&gt;"
               : c == '"' ? "&quot;"
                          : std::string{c};
  return '"' + escaped + '"';
}

VtkFile::VtkFile(const std::filesystem::path &path, const std::string &data_type,
                 const std::string &its_attributes)
    : file(path), type(data_type)
{
  write_line(R"(<?xml version="1.0"?>)");
  write_line(concatenate(R"(<VTKFile type=")", type, R"(" version="1.0" byte_order=")",
                         std::endian::native == std::endian::little ? "Little" : "Big",
                         R"(Endian" header_type="UInt64" compressor="vtkZLibDataCompressor">)"));
  write_line('<' + type + its_attributes + '>');
}

std::string VtkFile::attributes(const std::string &number_type, const std::string &name,
                                std::size_t n_components)
{
  return concatenate(" type=", xml_attribute(number_type), " Name=", xml_attribute(name),
                     n_components > 1 ? concatenate(R"( NumberOfComponents=")", n_components, '"') : "");
}

void VtkFile::write_array(const std::string &number_type, const std::string &name, std::size_t n_components,
                          Bytes bytes)
{
  const std::vector<std::string> blocks = convert_pieces(bytes, compressed);
  std::vector<std::uint64_t> header = {blocks.size(), piece_size, bytes.size() % piece_size};
  std::string data;
  for (const std::string &block : blocks)
  {
    header.push_back(block.size());
    data += block;
  }

  write_line("<DataArray" + attributes(number_type, name, n_components) + R"( format="binary">)");
  file.write(base64(std::as_bytes(std::span(header))));
  for (const std::string &piece : convert_pieces(std::as_bytes(std::span(data)), base64))
    file.write(piece);
  write_line("\n</DataArray>");
}

void VtkFile::finish()
{
  write_line("</" + type + ">\n</VTKFile>");
  file.commit();
}
} // namespace fela::internal
