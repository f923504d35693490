# Turns the C++ blocks of Markdown pages into one source file, `out`. Errors name the page's line.
#
#   ```cpp          Statements. They become a function's body: a coroutine's, if they use co_await.
#   ```cpp file     Declarations, at global scope. All later blocks can use them.
#   ```cpp foreign  Another library's code, which is left out.
#
# A line `<!-- given: int n, std::string key -->` before a block gives that function parameters, and
# a line `<!-- include: <set> <deque> -->` includes headers that the page need not show. A block's
# own #include lines work too. snippet_context.hpp has what every block can use.

function fail(problem) {
  print FILENAME ":" FNR ": " problem > "/dev/stderr"
  failed = 1
  exit 1
}

function emit_block() {
  printf "%s", includes > out
  if (kind != "file") {
    printf "%s snippet_%d(%s) {\n", awaits ? "asio::awaitable<void>" : "void", ++count, given > out
  }
  printf "#line %d \"%s\"\n%s", first_line, FILENAME, body > out
  if (kind != "file") print "}" > out
}

BEGIN { print "// NOLINTBEGIN\n#include \"snippet_context.hpp\"" > out }

inside && /^ *```/ {
  if (kind != "foreign") emit_block()
  inside = 0
  given = ""
  next
}

inside && /^ *#include/ {
  includes = includes $0 "\n"
  body = body "\n"
  next
}

inside {
  if (/co_await|co_return/) awaits = 1
  body = body $0 "\n"
  next
}

/^ *<!-- given: .* -->$/ {
  given = $0
  sub(/^ *<!-- given: /, "", given)
  sub(/ -->$/, "", given)
}

/^ *<!-- include: .* -->$/ {
  for (i = 3; i < NF; i++) print "#include " $i > out
}

$1 == "```c++" { fail("write ```cpp, so that the block is compiled") }

$1 == "```cpp" {
  kind = $2
  if (kind != "" && kind != "file" && kind != "foreign") fail("no such kind of block: " kind)
  inside = 1
  awaits = 0
  body = includes = ""
  first_line = FNR + 1
}

END {
  if (failed) exit 1
  if (inside) fail("a block is never closed")
  if (count == 0) fail("no page has a block")
  print "// NOLINTEND" > out
}
