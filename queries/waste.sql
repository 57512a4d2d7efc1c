-- The fields that waste the most, with the bytes that a fix of each would save.
-- It counts live objects that one field keeps: copies among its strings and arrays, its empty and sparse collections, and its boxes.
-- @param skip='(^|\.)(com\.google\.common|com\.github\.benmanes\.caffeine|scala\.collection|kotlin\.collections|clojure\.lang|it\.unimi\.dsi|gnu\.trove|com\.carrotsearch\.hppc|org\.jctools|io\.netty\.util\.collection)\.' A regular expression for the fields to look past.
-- @param limit=30 The number of rows.
with string_arrays as (
  -- Strings that share an array are charged for it once. In Java 6, a substring is a window on an array that others need.
  select owner(address, $skip) as field, content_hash(address) as content, count(*) as copies, sum(shallow_size) as own,
         max(case when field(address, 'count', 'long') < size(field(address, 'value', 'ref')) then 0 else array_size end) as shared,
         min(address) as example
  from strings
  where require(address, 'contents') and known_live(address)
  group by 1, 2, address_of(field(address, 'value', 'ref'))
),
copies as (
  select field, 'duplicate strings' as kind, sum(copies) - 1 as objects,
         sum(own + shared) - min(shared + own / copies) as bytes, min(example) as example
  from string_arrays
  where content is not null
  group by field, content
  union all
  select field, 'duplicate arrays', count(*) - 1, sum(shallow_size) - min(shallow_size), min(address)
  from (
    select owner(address, $skip) as field, content_hash(address) as content, address, class_name, length, shallow_size
    from objects
    where class_name ~ '^[a-z]+\[\]$' and known_live(address)
      -- The arrays of strings and collections are counted with those, and one that is all zeros is yet to be written.
      and coalesce(class_name(dominator), '') !~ '^java\.lang\.String|(Map|Set|List|Queue|Deque)$'
      and (length = 0 or not is_zeroed(address))
  )
  where content is not null
  group by field, class_name, length, content
),
sparse as (
  -- A hash table needs a power of two, of which it fills up to three quarters.
  select address, place_size * (capacity - case
           when kind in ('map', 'set') then cast(power(2.0, ceil(log2(size / 0.75))) as bigint) else size
         end) as bytes
  from collections
  -- The capacity of a blocking queue or a ring is its bound, and that of an EnumMap is fixed.
  where size > 0 and 2 * size < capacity and wraps is null and class_name !~ '(Blocking|Array)Queue$|\.EnumMap$'
    and known_live(address)
),
by_field as (
  select field, kind, sum(objects) as objects, sum(bytes) as wasted_bytes,
         first_value(example order by bytes desc, example) as example
  from copies
  where objects > 0
  group by field, kind
  union all
  select owner(address, $skip), 'empty collections', count(*) filter (where wraps is null), retained_set_size(address), min(address)
  from collections
  where size = 0 and known_live(address)
  group by 1
  union all
  select owner(address, $skip), 'sparse collections', count(*), sum(bytes), min(address)
  from sparse
  where bytes > 0
  group by 1
  union all
  -- The primitive takes the place of the reference, and a long or a double takes four bytes more.
  select owner(address, $skip), 'boxes', count(*),
         sum(shallow_size - case when class_name in ('java.lang.Long', 'java.lang.Double') then 4 else 0 end), min(address)
  from objects
  where class_name ~ '^java\.lang\.(Boolean|Byte|Character|Short|Integer|Long|Float|Double)$' and known_live(address)
  group by 1
)
select field, kind, objects, wasted_bytes, example, case kind
         when 'duplicate strings' then 'Intern the strings, or use an enum.'
         when 'duplicate arrays' then 'Share one array, if nothing writes to it.'
         when 'empty collections' then 'Create the collection when it is first needed.'
         when 'sparse collections' then 'Give it a smaller capacity, or trim it.'
         else 'Use primitives.'
       end as fix
from by_field
where field is not null and objects > 0
order by wasted_bytes desc, field, kind
limit $limit;
