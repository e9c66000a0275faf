#include <fela/base/buffer.h>
#include <fela/base/parallel.h>

#include <vector>

struct Square
{
  std::size_t *squares;

  FELA_HOST_DEVICE void operator()(std::size_t i) const { squares[i] = i * i; }
};

int main()
{
  fela::Buffer<std::size_t> squares(4);
  fela::parallel_for(squares.executor(), squares.size(), Square{squares.data()});
  return squares.to_host() == std::vector<std::size_t>{0, 1, 4, 9} ? 0 : 1;
}
