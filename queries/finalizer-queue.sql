-- Objects with a `finalize` method, by class, and how many of them wait for it to run.
-- A long queue means that the finalizer thread is stuck, or too slow.
-- @param limit=30 The number of rows.
with finalizers as (
  -- When it is time, HotSpot changes the reference's queue, and Android moves the object to `zombie`.
  select coalesce(field(this, 'zombie', 'ref'), field(this, 'referent', 'ref')) as object,
         class_name(field(this, 'queue', 'ref')) = 'java.lang.ref.ReferenceQueue$Null'
           or field(this, 'zombie', 'ref') is not null as is_queued
  from instances('^java\.lang\.ref\.Finalizer(Reference)?$')
  where reachable(this)
)
select class_name(object) as class_name,
       count(*) filter (where is_queued) as waiting,
       count(*) as registered,
       retained_set_size(object) as retained_size
from finalizers
where object is not null
group by 1
order by waiting desc, registered desc, class_name
limit $limit;
