-- Both keep rows short, so that more of them fit in the page.
create temp macro rounded(number) as try_cast(printf('%.7g', number::double) as double);
create temp macro clipped(text) as if(length(text) > 400, left(text, 400) || '…', text);
