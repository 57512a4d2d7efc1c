-- The values of thread locals, by the static field that has the `ThreadLocal`.
-- A stale entry has lost its `ThreadLocal`, but its thread still holds the value.
-- @param limit=30 The number of rows.
with android_tables as (
  -- Before Android 7, references and values take turns in one array.
  select this, items(field(this, 'table', 'ref')) as slots
  from instances('^java\.lang\.ThreadLocal\$Values$')
  where reachable(this)
),
entries as (
  select this, field(this, 'referent', 'ref') as local, field(this, 'value', 'ref') as value
  from instances('^java\.lang\.ThreadLocal\$ThreadLocalMap\$Entry$')
  where reachable(this)
  union all
  select this, field(array_element(slots, place), 'referent', 'ref'), array_element(slots, place + 1)
  from (select *, unnest(range(1, cast(cardinality(slots) as bigint), 2)) as place from android_tables)
),
names as (
  select address_of(ref_value) as named, min(class_name || '.' || name) as name from static_fields group by 1
)
select coalesce(name, class_name(local), '(stale)') as thread_local,
       class_name(value) as value_class,
       count(*) as threads,
       retained_set_size(value) as retained_size,
       -- Beside an address, a value counts as one too, so a string's text is not shown.
       min(coalesce(value, this)) as example
from entries left join names on named = address_of(local)
where value is not null
group by 1, 2
order by retained_size desc, thread_local, value_class
limit $limit;
