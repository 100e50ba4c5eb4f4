import matplotlib.pyplot as plt
import numpy as np

angles = np.linspace(0, 2 * np.pi, 200)
plt.plot(angles, np.sin(angles))
plt.title("One turn of the sine")
plt.show()
