-- The fields that hold the most memory, with what they hold.
-- No byte is in two rows. A local variable is named only where no field leads to the memory.
-- @param min_percent=2 The least share of the live heap to list.
-- @param limit=10 The number of rows.
with by_entry as (
  select holder, entry_class,
         sum(entries) as entries, sum(retained_size) as bytes, sum(share) as share,
         first_value(container order by retained_size desc, address) as container
  from accumulations
  group by holder, entry_class
),
suspects as (
  select holder, sum(bytes) as bytes, 100 * sum(share) as percent,
         first_value(entries order by bytes desc, entry_class) as entries,
         first_value(entry_class order by bytes desc, entry_class) as entry_class,
         first_value(container order by bytes desc, entry_class) as container
  from by_entry
  group by holder
)
select holder, bytes as retained_size, round(percent, 1) as percent, entries, entry_class, container
from suspects
where percent >= $min_percent
order by retained_size desc, holder
limit $limit;
