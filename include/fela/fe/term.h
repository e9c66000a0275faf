#pragma once

#include <fela/fe/quadrature_point.h>
#include <fela/fe/wide_loop.h>

#include <functional>
#include <optional>

/// @file
/// A weak form is a function object that is called with a QuadraturePoint.
///
/// A linear form ∫ f v + g · ∇v returns f as a forms::Value, g as a forms::Gradient, or both as a forms::Jet.
/// A bilinear form returns a linear function that takes one of these three for u, and gives f and g:
///
///     FELA_HOST_DEVICE auto operator()(const QuadraturePoint<3> &q) const
///     {
///       return [a = 1 + q.position[0]](const Gradient<3> &u) { return Gradient<3>{a * u.gradient}; };
///     }
///
/// One that stays the same when u and v change places may say so, which saves the host work:
///
///     static constexpr bool is_symmetric = true;

namespace fela
{
namespace internal
{
/// Which of a function's parts a form uses: part 0 is the value, and part 1 + a the derivative by ξ_a.
struct Parts
{
  int n_components = 1;
  int first = 0;
  int count = 1;
};

template <typename T>
concept HasValue = requires(T t) { t.value; };

template <typename T>
concept HasGradient = requires(T t) { t.gradient; };

template <typename T, int dim>
FELA_HOST_DEVICE constexpr Parts parts_of()
{
  return {T::n_components, HasValue<T> ? 0 : 1, (HasValue<T> ? 1 : 0) + (HasGradient<T> ? dim : 0)};
}

template <typename Class, typename Result, typename Argument>
Argument argument_of(Result (Class::*)(Argument) const);

template <typename Callable>
using ArgumentOf = std::remove_cvref_t<decltype(argument_of(&Callable::operator()))>;

template <typename PointType>
inline constexpr int dimension_of = 0;
template <int dim>
inline constexpr int dimension_of<QuadraturePoint<dim>> = dim;
template <int dim>
inline constexpr int dimension_of<SmallVector<dim>> = dim;

/// The dimension of the point that a form or function takes.
template <typename Callable>
inline constexpr int dimension_taken_by = dimension_of<ArgumentOf<Callable>>;

/// Evaluates a form at one point, for each part of each trial component in turn, and stores the weighted
/// factors of the test function's parts. What is left of the assembly no longer depends on the form.
template <typename Form>
struct SampleForm
{
  static constexpr int dim = dimension_taken_by<Form>;
  using Result = std::invoke_result_t<Form, QuadraturePoint<dim>>;
  static constexpr bool is_linear = HasValue<Result> || HasGradient<Result>;

  Form form;
  PointSet points;
  Index first_item;
  double *samples; ///< By item, trial component, trial part, test component, test part and point.

  static constexpr Parts trial_parts()
  {
    if constexpr (is_linear)
      return {};
    else
      return parts_of<ArgumentOf<Result>, dim>();
  }

  static constexpr Parts test_parts()
  {
    if constexpr (is_linear)
      return parts_of<Result, dim>();
    else
      return parts_of<std::invoke_result_t<Result, ArgumentOf<Result>>, dim>();
  }

  FELA_HOST_DEVICE void operator()(std::size_t position) const
  {
    constexpr Parts test = test_parts(), trial = trial_parts();
    constexpr int per_point = test.n_components * test.count * trial.n_components * trial.count;
    const int item = static_cast<int>(position) / points.n_points;
    const int number = static_cast<int>(position) - item * points.n_points;
    const QuadraturePoint<dim> q(points, first_item + item, number);
    double *next = samples + (std::size_t{per_point} * item * points.n_points + number);

    const Result at_point = form(q);
    if constexpr (is_linear)
      store(q, at_point, next);
    else
      for (int c = 0; c < trial.n_components; ++c)
        for (int part = trial.first; part < trial.first + trial.count; ++part)
          store(q, at_point(unit_function<ArgumentOf<Result>>(q, c, part)), next);
  }

  /// The function with a one in this part of this component, and zeros in all others.
  template <typename Trial>
  FELA_HOST_DEVICE static Trial unit_function(const QuadraturePoint<dim> &q, int chosen, int part)
  {
    constexpr int n = Trial::n_components;
    Trial u = {};
    for (int c = 0; c < n; ++c)
    {
      if constexpr (HasValue<Trial>)
        component<n>(u.value, c) = c == chosen && part == 0 ? 1 : 0;
      if constexpr (HasGradient<Trial>)
        for (int a = 0; a < dim; ++a)
          if (c == chosen && part == 1 + a)
            component<n>(u.gradient, c) = q.inverse_jacobian[a];
    }
    return u;
  }

  template <typename Test>
  FELA_HOST_DEVICE void store(const QuadraturePoint<dim> &q, const Test &factors, double *&next) const
  {
    constexpr int n = Test::n_components;
    const auto put = [&](double factor) {
      *next = q.JxW * factor;
      next += points.n_points;
    };
    for (int c = 0; c < n; ++c)
    {
      if constexpr (HasValue<Test>)
        put(component<n>(factors.value, c));
      if constexpr (HasGradient<Test>)
        for (int a = 0; a < dim; ++a)
          put(q.inverse_jacobian[a] * component<n>(factors.gradient, c));
    }
  }
};

/// The only code that is compiled for each form. The library holds it for the ready-made ones.
template <typename Form>
void sample_form(const Form &form, const IntegrationDomain &domain, Index first_item, Index n_items,
                 double *samples)
{
  wide_parallel_for(domain.executor(), static_cast<std::size_t>(n_items) * domain.points().n_points,
                    SampleForm<Form>{form, domain.points(), first_item, samples});
}
} // namespace internal

/// One summand of a matrix or of a right-hand side. A weak form converts to its integral over the cells.
struct Term
{
  Term() = default;

  /// The integral of a form over the cells. The form is copied.
  template <typename Form>
    requires requires { &Form::operator(); }
  Term(const Form &form)
      : is_matrix(!internal::SampleForm<Form>::is_linear), dimension(internal::SampleForm<Form>::dim),
        test(internal::SampleForm<Form>::test_parts()), trial(internal::SampleForm<Form>::trial_parts()),
        is_symmetric(requires { requires Form::is_symmetric; }),
        sample(std::bind_front(&internal::sample_form<Form>, form))
  {}

  bool is_matrix = false;
  std::optional<BoundaryIds> boundary;

  /// @name For a form
  /// @{
  int dimension = 0;
  internal::Parts test;
  internal::Parts trial;
  bool is_symmetric = false;
  std::function<void(const internal::IntegrationDomain &, Index, Index, double *)> sample;
  /// @}

  /// Or else what was computed elsewhere.
  const DeviceVector<double> *given = nullptr;
};

/// The integral of a form over a part of the boundary.
inline Term on_boundary(const BoundaryIds &ids, Term form)
{
  require(form.given == nullptr, "element matrices and vectors belong to cells, not to the boundary");
  form.boundary = ids;
  return form;
}

/// Element vectors computed elsewhere: DoFHandler::dofs_per_cell() entries for each cell in turn, ordered by
/// node and then by component. The term refers to the vector.
inline Term element_vectors(const DeviceVector<double> &entries)
{
  Term term;
  term.given = &entries;
  return term;
}

/// Element matrices likewise, each row by row.
inline Term element_matrices(const DeviceVector<double> &entries)
{
  Term term = element_vectors(entries);
  term.is_matrix = true;
  return term;
}
} // namespace fela
