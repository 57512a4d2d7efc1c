-- The fields that hold the most memory, with what they hold.
-- No byte is in two rows. A thread's stack is named only where no field leads to the memory.
-- @param min_percent=2 The least share of the live heap to list.
-- @param limit=10 The number of rows.
select holder, held_bytes, round(percent, 1) as percent, entries, entry_class, container, path
from holders
where holders.percent >= $min_percent
order by held_bytes desc, holder
limit $limit;
