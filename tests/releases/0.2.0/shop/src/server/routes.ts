export const routes = ["/cart", "/checkout", "/orders"];
