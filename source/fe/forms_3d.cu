#include <fela/fe/forms.h>

namespace fela::internal
{
FELA_READY_MADE_FORMS(, 3);
} // namespace fela::internal
