with sources as (select * from lake_sources),
run_sources as (select * from int_run_sources),

uses as (select source_id, bool_and(is_duplicate) as is_duplicate from run_sources group by source_id)

select
    sources.source_id,
    sources.root,
    sources.path,
    sources.version,
    sources.gone_in is null as is_present,
    sources.format,
    case when uses.is_duplicate then 'duplicate' else sources.status end as status,
    coalesce(sources.message, case when uses.is_duplicate then 'another file tells all of this run.' end) as message,
    sources.size as size_bytes
from sources
left join uses using (source_id)
