select
    run_order.run,
    finding.kind,
    finding.severity,
    finding.message,
    finding.advice,
    sources.root,
    sources.path,
    if(sources.is_present, sources.size_bytes, null) as size_bytes,
    finding.source_line as line
from finding
-- A finding about a bill has no run.
left join run_order using (run_id)
left join dim_source as sources using (source_id)
order by
    run_order.is_preferred is true desc,
    list_position(['error', 'warning', 'info'], finding.severity),
    run_order.run,
    finding.kind,
    finding.message
