#include "fe/constraint_exchange.h"

#include <set>

namespace fela::internal
{
namespace
{
using Lines = AffineConstraints::Lines;

/// A line travels as its inhomogeneity, followed by its entries.
struct Record
{
  static constexpr Offset inhomogeneity = -1;

  Offset dof;
  Offset other;
  double value;
};

using Mail = std::map<int, std::vector<Record>>;

void pack(const Lines::value_type &line, std::vector<Record> &records)
{
  records.push_back({line.first, Record::inhomogeneity, line.second.inhomogeneity});
  for (const auto &[other, weight] : line.second.entries)
    records.push_back({line.first, other, weight});
}

/// Of several lines for one unknown, the lowest sender's holds.
Lines deliver(const Mail &mail, const Communicator &communicator)
{
  Lines lines;
  for (const auto &[sender, records] : communicator.exchange(mail))
  {
    Lines sent;
    for (const auto &[dof, other, value] : records)
      if (other == Record::inhomogeneity)
        sent[dof].inhomogeneity = value;
      else
        sent[dof].entries.emplace_back(other, value);
    lines.merge(sent);
  }
  return lines;
}

void send_to_owners(Lines &lines, const Partitioner &partitioner)
{
  const auto is_foreign = [&](const auto &line) { return !partitioner.in_local_range(line.first); };
  Mail mail;
  for (const auto &line : lines)
    if (is_foreign(line))
      pack(line, mail[partitioner.owner(line.first)]);
  std::erase_if(lines, is_foreign);
  lines.merge(deliver(mail, partitioner.get_mpi_communicator()));
}

/// The owners' lines for those of the wanted unknowns that have one.
Lines fetch(const std::vector<Offset> &wanted, const Lines &known, const Partitioner &partitioner)
{
  const Communicator &communicator = partitioner.get_mpi_communicator();
  std::map<int, std::vector<Offset>> questions;
  for (const Offset dof : wanted)
    questions[partitioner.owner(dof)].push_back(dof);
  Mail answers;
  for (const auto &[asker, dofs] : communicator.exchange(questions))
    for (const Offset dof : dofs)
      if (const auto line = known.find(dof); line != known.end())
        pack(*line, answers[asker]);
  return deliver(answers, communicator);
}
} // namespace

std::shared_ptr<const Partitioner> share_lines(Lines &lines,
                                               const std::shared_ptr<const Partitioner> &partitioner)
{
  const Communicator &communicator = partitioner->get_mpi_communicator();
  if (communicator.size() == 1 || communicator.all(lines.empty()))
    return partitioner;
  send_to_owners(lines, *partitioner);

  std::vector<Offset> wanted(partitioner->ghost_list().begin(), partitioner->ghost_list().end());
  std::set<types::global_dof_index> ghosts(wanted.begin(), wanted.end());
  const auto follow = [&](const Lines &new_lines) {
    for (const auto &line : new_lines)
      for (const auto &[other, weight] : line.second.entries)
        if (!partitioner->in_local_range(other) && ghosts.insert(other).second)
          wanted.push_back(other);
  };
  follow(lines);
  while (communicator.any(!wanted.empty()))
  {
    Lines fetched = fetch(std::exchange(wanted, {}), lines, *partitioner);
    follow(fetched);
    lines.merge(fetched);
  }

  if (communicator.all(ghosts.size() == partitioner->n_ghost_indices()))
    return partitioner;
  return std::make_shared<const Partitioner>(partitioner->locally_owned_size(),
                                             std::vector(ghosts.begin(), ghosts.end()), communicator,
                                             partitioner->executor());
}
} // namespace fela::internal
