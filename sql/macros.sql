-- Sums of doubles depend on the order of their terms; to the microsecond they do not.
create macro to_microsecond(seconds) as round(seconds, 6);
create macro finite(number) as case when isfinite(number) then number end;
create macro positive(number) as case when number > 0 then number end;
create macro from_unix(seconds) as case when seconds between 1 and 1e10 then make_timestamp((seconds * 1e6)::bigint) end;
-- The whole epoch that a position falls in: 1.3 and 2 are both in epoch 2.
create macro epoch_containing(position) as ceil(position - 1e-6)::bigint;
-- Logs round epochs to two places, so 0.99 may be the end of the first.
create macro ends_epoch(position) as position >= epoch_containing(position) - 0.011;
