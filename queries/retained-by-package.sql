-- What would be freed if all live objects of a package went.
-- Rows overlap, as one package holds another's objects. The JDK's packages are left out unless asked for.
-- @param depth=3 How many parts of a package's name to keep.
-- @param skip='^(java|javax|jdk|sun|com\.sun)\.|^[a-z]+\[' A regular expression for the classes to leave out.
-- @param limit=30 The number of rows.
with names as (
  -- The name of a hidden class, such as a lambda's, ends in a number.
  select address, regexp_replace(name, '\.(0x[0-9a-f]+|[0-9]+)(\[\])*$', '') as name from classes
),
packages as (
  select address,
         array_to_string(array_slice(array_pop_back(string_to_array(name, '.')), 1, $depth), '.') as package
  from names
  where name !~ $skip
),
members as (
  select p.package, o.address, o.shallow_size
  from packages p join objects o on o.class_address = p.address
  union all
  select package, address, shallow_size(address) from packages
)
select coalesce(nullif(package, ''), '(default)') as package,
       count(*) as objects,
       sum(shallow_size) as shallow_size,
       retained_set_size(address) as retained_size
from members
where reachable(address)
group by members.package
order by retained_size desc, package
limit $limit;
