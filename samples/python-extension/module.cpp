// python -c "import squares; assert squares.total(100) == 338350"
#include <Python.h>

#include <exception>

long sum_of_squares(int count);

static PyObject *total(PyObject *, PyObject *arguments) {
  int count = 0;
  if (!PyArg_ParseTuple(arguments, "i", &count)) return nullptr;
  try {
    return PyLong_FromLong(count > 0 ? sum_of_squares(count) : 0);
  } catch (const std::exception &error) {
    return PyErr_Format(PyExc_RuntimeError, "%s", error.what());
  }
}

static PyMethodDef methods[] = {{"total", total, METH_VARARGS, "The sum of the first squares."}, {}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "squares", nullptr, -1, methods};

PyMODINIT_FUNC PyInit_squares() { return PyModule_Create(&definition); }
