#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

/// The relative residual after each step of a solve.
struct Curve
{
  std::string name;
  unsigned products_per_step;
  std::vector<double> residuals{};
};

/// Draws residuals from 1e4 down to 1e-8, on a logarithmic scale, against products with the matrix.
inline void write_plot(const std::string &file_name, const std::vector<Curve> &curves, unsigned most_products)
{
  constexpr int left = 70, top = 20, width = 500, height = 400, top_exponent = 4, n_decades = 12;
  constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7"};
  const auto x = [&](double products) { return left + width * products / most_products; };
  const auto y = [&](double exponent) {
    return top + height * std::clamp((top_exponent - exponent) / n_decades, 0.0, 1.0);
  };

  std::ofstream svg(file_name);
  svg.precision(4);
  const auto text = [&](double at_x, double at_y, const char *anchor, const std::string &words) {
    svg << "<text x='" << at_x << "' y='" << at_y + 4 << "' text-anchor='" << anchor << "'>" << words
        << "</text>\n";
  };
  svg << "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 830 470' font-family='sans-serif' "
         "font-size='13'>\n"
      << "<rect width='830' height='470' fill='white'/>\n";
  for (int exponent = top_exponent; exponent >= top_exponent - n_decades; exponent -= 2)
  {
    svg << "<path d='M" << left << ' ' << y(exponent) << 'h' << width << "' stroke='#ddd'/>\n";
    text(left - 8, y(exponent), "end", "1e" + std::to_string(exponent));
  }
  for (unsigned products = 0; products <= most_products; products += most_products / 5)
  {
    svg << "<path d='M" << x(products) << ' ' << top << 'v' << height << "' stroke='#ddd'/>\n";
    text(x(products), top + height + 14, "middle", std::to_string(products));
  }
  text(x(most_products / 2.0), top + height + 34, "middle",
       "Relative residual against products with the matrix");

  for (std::size_t c = 0; c < curves.size(); ++c)
  {
    // One path draws the sample in the legend, then the curve.
    const Curve &curve = curves[c];
    const std::size_t legend_y = top + 10 + 22 * c;
    svg << "<path fill='none' stroke-width='1.5' stroke='" << colours[c % colours.size()]
        << "' stroke-dasharray='" << (c < colours.size() ? "none" : "5 3") << "' d='M" << left + width + 15
        << ' ' << legend_y << "h30M";
    for (std::size_t step = 0;
         step < curve.residuals.size() && step * curve.products_per_step <= most_products; ++step)
      svg << ' ' << x(step * curve.products_per_step) << ',' << y(std::log10(curve.residuals[step]));
    svg << "'/>\n";
    text(left + width + 52, legend_y, "start", curve.name);
  }
  if (!(svg << "</svg>\n" << std::flush))
    throw std::runtime_error("cannot write " + file_name);
}
