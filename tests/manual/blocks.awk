# Turns the C++ blocks of Markdown pages into tests, and prints those that belong in one file.
# Usage: awk -v unit=plain|kernels|ranks|dealii|trilinos -f blocks.awk PAGE...
#
# A block becomes the body of a function in a class derived from `Context`, so it sees that class's members. For
# the section "Saddle points" of krylov.md, this class is in the namespace manual::krylov_md::saddle_points. C++
# therefore finds the section's own Context if the unit's header has one, else the page's, and else the common one.

function identifier(text)
{
  text = tolower(text)
  gsub(/[^a-z0-9]+/, "_", text)
  gsub(/^_|_$/, "", text)
  return text ~ /^[0-9]/ ? "section_" text : text
}

function unit_of_block()
{
  if (page == "dealii_md" || page == "cuda_wrappers_md")
    return "dealii"
  if (page == "trilinos_md")
    return "trilinos"
  if ((part["types"] part["body"]) ~ /FELA_HOST_DEVICE|parallel_(for|reduce|teams)/)
    return "kernels"
  return part["body"] ~ /Communicator::world/ ? "ranks" : "plain"
}

function print_test(  name)
{
  name = section "_" (++n_blocks[page, section])
  printf "%s\nnamespace manual::%s::%s\n{\n%s", part["global"], page, section, part["types"]
  printf "struct Block_%s : Context\n{\nvoid run()\n{\n%s}\n};\n", name, part["body"]
  printf "TEST(%s, %s) { Block_%s block; block.run(); block.check(); }\n}\n", page, name, name
}

BEGIN { print "#include \"manual/" unit ".h\"" }

FNR == 1 {
  n = split(FILENAME, folders, "/")
  page = identifier(folders[n])
  section = "top"
}

in_block && /^```/ {
  in_block = 0
  if (unit_of_block() == unit)
    print_test()
  next
}

# What cannot stand in a function moves in front of it. Compilers report each line at its place in the page.
in_block {
  if (place == "body" && /^(struct|class|template)/)
    place = /^template <>/ ? "global" : "types"
  if (!/^int main\(/)
  {
    to = /^#include/ ? "global" : place
    part[to] = part[to] "#line " FNR " \"" FILENAME "\"\n" $0 "\n"
  }
  if (/^}/)
    place = "body"
  next
}

/^```(cpp|c\+\+|cuda)/ {
  in_block = 1
  place = "body"
  split("", part)
}

/^##+ / { section = identifier($0) }
