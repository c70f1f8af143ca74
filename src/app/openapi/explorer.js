// Starts Swagger UI, which has no types. By itself it sends the last of the credentials that a route
// takes, whichever that is, and would use the example's idempotency key for every request.

const KEY_FIELD = "header.Idempotency-Key";

/** The role that the user chose for a route. @type {Map<string, string>} */
const chosenRoles = new Map();
/** The key that stands in for the example's, for each request that has been sent. @type {Map<string, string>} */
const keys = new Map();

/** @param {any} system @param {string} path @param {string} method @returns {string[]} */
function rolesOf(system, path, method) {
  return (system.specSelectors.specJson().getIn(["paths", path, method, "security"])?.toJS() ?? []).flatMap(
    Object.keys,
  );
}

/**
 * The roles that the route takes and the user has entered a credential for, the default first.
 * A change is made as the first caller that the route lists, because its example is written for
 * that one. A read is made as staff if possible, because a party sees only what is its own.
 * @param {any} system @param {string} path @param {string} method
 * @returns {string[]}
 */
function enteredRoles(system, path, method) {
  const roles = rolesOf(system, path, method).filter((role) => system.authSelectors.authorized().has(role));
  return method === "get" ? roles.sort((a, b) => Number(a === "party") - Number(b === "party")) : roles;
}

/** @param {any} system @param {string} path @param {string} method */
function roleFor(system, path, method) {
  const roles = enteredRoles(system, path, method);
  return roles.find((role) => role === chosenRoles.get(`${method} ${path}`)) ?? roles[0];
}

/**
 * With no credential that fits, another is sent: its `403` names the role that is needed.
 * @param {any} system @param {any} request
 */
function oneCredential(system, { pathName, method, securities: { authorized = {} } }) {
  const role = roleFor(system, pathName, method);
  if (role) return { [role]: authorized[role] };
  const [needed] = rolesOf(system, pathName, method);
  const [other] = Object.values(authorized);
  return needed && other ? { [needed]: other } : {};
}

/**
 * While the example's key is in its field, the same request again is a retry, and one with other values is new.
 * @param {any} system @param {any} request
 */
function freshKey(system, { pathName, method, operation, parameters }) {
  const declared = operation.get("parameters").find((/** @type {any} */ it) => it.get("name") === "Idempotency-Key");
  const example = declared?.get("example");
  if (!example || parameters[KEY_FIELD] !== example) return {};
  const request = JSON.stringify([pathName, parameters, system.oas3Selectors.requestBodyValue(pathName, method)]);
  if (!keys.has(request)) keys.set(request, crypto.getRandomValues(new Uint32Array(4)).join("-"));
  return { [KEY_FIELD]: keys.get(request) };
}

/** @param {any} execute @param {any} system */
function executeRequest(execute, system) {
  return (/** @type {any} */ request) =>
    execute({
      ...request,
      securities: { ...request.securities, authorized: oneCredential(system, request) },
      parameters: { ...request.parameters, ...freshKey(system, request) },
    });
}

/** Shows which credential will be sent, and lets the user choose another. @param {any} Parameters @param {any} system */
function withRoleChoice(Parameters, system) {
  const { createElement: el, Fragment } = system.React;
  return (/** @type {any} */ props) => {
    const [path, method] = props.pathMethod;
    const options = enteredRoles(system, path, method).map((role) => el("option", { key: role }, role));
    const onChange = (/** @type {any} */ event) => chosenRoles.set(`${method} ${path}`, event.target.value);
    const role = roleFor(system, path, method);
    const select = el("select", { key: role, defaultValue: role, onChange }, options);
    const choice = el("div", { className: "opblock-description-wrapper send-as" }, el("label", {}, "Send as ", select));
    return el(Fragment, {}, options.length > 0 && choice, el(Parameters, props));
  };
}

document.title = "Fullbook API";
/** @type {any} */ (window).SwaggerUIBundle({
  url: "/openapi.json",
  dom_id: "#swagger-ui",
  deepLinking: true,
  filter: true,
  tryItOutEnabled: true,
  // The validator would send the description's address to a third party.
  validatorUrl: "none",
  plugins: [
    () => ({
      statePlugins: { spec: { wrapActions: { executeRequest } } },
      wrapComponents: { parameters: withRoleChoice },
    }),
  ],
});
