#include "base/environment.h"
#include "base/ranks.h"

#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include <algorithm>
#include <exception>

// No status is looked at: MPI itself ends the job, with a message, when a call on the duplicate fails.

namespace fela
{
namespace
{
using internal::Message;

bool has_finished()
{
  int finalized = 0;
  MPI_Finalized(&finalized);
  return finalized != 0;
}

bool is_running()
{
  int initialized = 0;
  MPI_Initialized(&initialized);
  return initialized != 0 && !has_finished();
}

/// Calls `use(first byte, bytes)` for pieces whose sizes fit MPI's int.
template <typename Use>
void for_each_piece(void *data, std::size_t bytes, const Use &use)
{
  constexpr std::size_t most = std::size_t{1} << 30;
  for (std::size_t done = 0; done < bytes; done += most)
    use(static_cast<char *>(data) + done, static_cast<int>(std::min(most, bytes - done)));
}

struct Requests : internal::Transfer
{
  ~Requests() override
  {
    if (!has_finished())
      MPI_Waitall(static_cast<int>(list.size()), list.data(), MPI_STATUSES_IGNORE);
  }

  std::vector<MPI_Request> list;
};

/// FELA_CUDA_AWARE_MPI overrides what Open MPI says of itself, and speaks for other libraries.
bool takes_device_pointers()
{
  bool by_its_own_word = false;
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
  by_its_own_word = MPIX_Query_cuda_support() != 0;
#endif
  return internal::environment("FELA_CUDA_AWARE_MPI", by_its_own_word ? "1" : "0") != "0";
}

class MpiRanks : public internal::Ranks
{
public:
  explicit MpiRanks(MPI_Comm callers) : original(callers)
  {
    // Until there is a duplicate, the caller's error handler counts, which may return.
    int joins_two_groups = 0;
    fela::require(MPI_Comm_test_inter(original, &joins_two_groups) == MPI_SUCCESS && joins_two_groups == 0,
                  "cannot use an MPI communicator that is not an intracommunicator");
    if (MPI_Comm_dup(original, &duplicate) != MPI_SUCCESS)
      throw Error("cannot duplicate the MPI communicator");
    MPI_Comm_set_errhandler(duplicate, MPI_ERRORS_ARE_FATAL);
  }

  ~MpiRanks() override
  {
    if (!has_finished())
      MPI_Comm_free(&duplicate);
  }

  /// The one object for a communicator, which holds it as an attribute.
  static std::shared_ptr<MpiRanks> of(MPI_Comm callers)
  {
    using Holder = std::shared_ptr<MpiRanks>;
    static const int key = [] {
      const auto release = [](MPI_Comm, int, void *holder, void *) -> int {
        const std::unique_ptr<Holder> ending(static_cast<Holder *>(holder));
        (*ending)->original = MPI_COMM_NULL; // MPI may give the handle to another communicator
        return MPI_SUCCESS;
      };
      int created = 0;
      MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, release, &created, nullptr);
      return created;
    }();
    Holder *holder = nullptr;
    int found = 0;
    MPI_Comm_get_attr(callers, key, &holder, &found);
    if (found == 0)
    {
      holder = new Holder(std::make_shared<MpiRanks>(callers));
      MPI_Comm_set_attr(callers, key, holder);
    }
    return *holder;
  }

  std::unique_ptr<internal::Transfer> start(std::span<const Message> sends, std::span<const Message> receives,
                                            Tag tag) override
  {
    auto requests = std::make_unique<Requests>();
    requests->list.reserve(sends.size() + receives.size());
    const auto post = [&](std::span<const Message> messages, const auto &call) {
      for (const Message &message : messages)
        for_each_piece(message.data, message.bytes, [&](char *first, int bytes) {
          call(first, bytes, MPI_BYTE, message.rank, static_cast<int>(tag), duplicate,
               &requests->list.emplace_back());
        });
    };
    post(receives, MPI_Irecv);
    post(sends, MPI_Isend);
    return requests;
  }

  void all_gather(void *values, std::size_t bytes_each) override
  {
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, values, static_cast<int>(bytes_each), MPI_BYTE, duplicate);
  }

  void broadcast(void *values, std::size_t bytes, int root) override
  {
    for_each_piece(values, bytes,
                   [&](char *first, int n) { MPI_Bcast(first, n, MPI_BYTE, root, duplicate); });
  }

  std::vector<std::uint64_t> all_to_all(const std::vector<std::uint64_t> &numbers) override
  {
    std::vector<std::uint64_t> received(numbers.size());
    MPI_Alltoall(numbers.data(), 1, MPI_UINT64_T, received.data(), 1, MPI_UINT64_T, duplicate);
    return received;
  }

  bool has_same_members(const Ranks &other) const override
  {
    int likeness = MPI_UNEQUAL;
    MPI_Comm_compare(duplicate, static_cast<const MpiRanks &>(other).duplicate, &likeness);
    return likeness == MPI_IDENT || likeness == MPI_CONGRUENT;
  }

  bool is_cuda_aware() const override { return cuda_aware; }

  MPI_Comm original;

private:
  MPI_Comm duplicate = MPI_COMM_NULL;
  bool cuda_aware = takes_device_pointers();
};
} // namespace

Communicator::Communicator(MPI_Comm mpi_comm)
{
  if (mpi_comm == MPI_COMM_SELF)
    return;
  fela::require(is_running(), "cannot use an MPI communicator before MPI_Init or after MPI_Finalize");
  fela::require(mpi_comm != MPI_COMM_NULL, "cannot use MPI_COMM_NULL as a communicator");
  ranks = MpiRanks::of(mpi_comm);
  MPI_Comm_rank(mpi_comm, &my_rank);
  MPI_Comm_size(mpi_comm, &n_ranks);
}

Communicator::operator MPI_Comm() const
{
  return ranks ? static_cast<const MpiRanks &>(*ranks).original : MPI_COMM_SELF;
}

Communicator Communicator::world()
{
  return is_running() ? MPI_COMM_WORLD : MPI_COMM_SELF;
}

Utilities::MPI::MPI_InitFinalize::MPI_InitFinalize(int &argc, char **&argv) : has_started_mpi(!is_running())
{
  if (!has_started_mpi)
    return;
  require(!has_finished(), "MPI cannot be started again after MPI_Finalize");
  int provided = 0; // Fela's own threads make no MPI calls
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
  MpiRanks::of(MPI_COMM_WORLD); // is collective now, and so not later, where one rank may ask for its number
}

Utilities::MPI::MPI_InitFinalize::~MPI_InitFinalize()
{
  if (has_started_mpi && is_running() && std::uncaught_exceptions() == 0)
    MPI_Finalize();
}
} // namespace fela
