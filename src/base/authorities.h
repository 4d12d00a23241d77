#pragma once

/*
 * The file in which this host keeps the certificate authorities that it trusts, or NULL if it has none of the usual
 * ones. libcurl knows only the path of the distribution that built it, and the portable build runs on others.
 */
const char *authorities_of_host(void);
