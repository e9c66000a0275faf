#pragma once

#include "io/matrix_market/parser.h"

namespace fela::MatrixMarket
{
/// The rest of MatrixMarket::read() and read_dense(), for a caller that has looked at the header first.
Triplets read(Parser &parser, const Progress &progress);
Dense read_dense(Parser &parser, const Progress &progress);
} // namespace fela::MatrixMarket
