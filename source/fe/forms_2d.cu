#include <fela/fe/forms.h>

namespace fela::internal
{
FELA_READY_MADE_FORMS(, 2);
} // namespace fela::internal
